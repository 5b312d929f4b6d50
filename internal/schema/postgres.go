package schema

import (
	"cmp"
	"errors"
	"regexp"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
	"github.com/gamay-db/gamay/internal/vector"
)

const postgresKey = "ingestionConfig.postgresConfig"

// postgresPlaceholder stands for an unchanged value. No text of PostgreSQL's can hold its first character.
const postgresPlaceholder = "\x00unchanged in PostgreSQL"

var mirrorName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

// Postgres is ingestionConfig.postgresConfig, with its variables filled in: a table that is read from a slot.
type Postgres struct {
	URL, Password string // either may be secret
	Mirror        string // names the tables that share a slot, and show a transaction at once
	Publication   string // an existing one, which is left as it is; empty for the mirror's own
	Schema, Table string // as PostgreSQL's catalog spells them
	AutoRebuild   bool   // when the source has changed rows without logging them
}

// HasSource reports whether the table fills itself, from Kafka or from PostgreSQL.
func (def *Definition) HasSource() bool { return def.Stream != nil || def.Postgres != nil }

func readPostgres(object *document.Node) (*Postgres, error) {
	if !object.Exists() {
		return nil, nil
	}
	autoRebuild := object.Get("autoRebuild").Bool(true)
	s := newSettings(object)
	mirror := s.get("mirror").Required()
	p := &Postgres{
		URL: s.get("url").Required().Text(), Password: s.get("password").Text(), Mirror: mirror.Text(), Publication: s.get("publication").Text(),
		// Names are taken as they are written, since they may begin with a space or look like a variable.
		Schema: cmp.Or(object.Get("schema").Text(), "public"), Table: object.Get("table").Required().Text(), AutoRebuild: autoRebuild,
	}
	if !mirrorName.MatchString(p.Mirror) {
		mirror.Failf("expected up to 32 of a-z, 0-9 and _, found %s", vector.Excerpt(p.Mirror))
	}
	return p, s.err()
}

// resolvePostgres refuses the settings under which a table could not follow its source.
func resolvePostgres(def *Definition) error {
	switch {
	case def.Postgres == nil:
		return nil
	case def.Stream != nil:
		return errors.New(postgresKey + ": a table reads PostgreSQL or a Kafka stream; keep one")
	case def.Upsert == nil || def.Upsert.Strategies != nil || def.Upsert.ComparisonColumns != nil:
		return errors.New(postgresKey + ": the table needs upsertConfig.mode FULL, without comparisonColumns: the order is that of the commits")
	case def.Debezium.Disabled || def.Flatten != nil:
		return errors.New(postgresKey + ": changes are read as Debezium's are, which rules out debeziumConfig.enabled=false and complexTypeConfig")
	}
	def.Debezium.Placeholder = postgresPlaceholder
	return nil
}
