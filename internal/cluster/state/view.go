package state

// A View is the statement that made it, and for a materialized one what placement needs to know of that.
type View struct {
	Statement string `json:"statement"`
	// ID is random, and new with each CREATE. A plain view has none.
	ID string `json:"id,omitempty"`
	// Inputs are the exact names of the tables that the statement read when it was sent. There is at least one.
	Inputs []string `json:"inputs,omitempty"`
}

// IsMaterialized reports whether the servers that hold all of the view's inputs keep its answer.
func (v View) IsMaterialized() bool { return v.ID != "" }

// Shard is the name under which servers report on a materialized view, as they do on a replica.
func (v View) Shard() Shard { return Shard{Generation: v.ID} }
