package quickstart

import "fmt"

// A row is one version of a row of the shop's database. Its JSON form is the row as Debezium writes it.
type row interface {
	relation() *relation
	key() int64
	// keyOnly is what PostgreSQL's default replica identity makes of a deleted row: the key, and invented zero
	// values for the other NOT NULL columns.
	keyOnly() row
}

// cents is a numeric(10,2) under decimal.handling.mode=string.
type cents int64

func (c cents) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%d.%02d", c/100, c%100), nil
}

type customer struct {
	ID        int64  `json:"id"`
	Account   string `json:"account"`
	Country   string `json:"country"`
	Tier      string `json:"tier"`
	CreatedAt int64  `json:"created_at"`
}

var customers = newRelation("customers",
	field{Name: "id", Type: "int32"},
	field{Name: "account", Type: "string"},
	field{Name: "country", Type: "string"},
	field{Name: "tier", Type: "string"},
	timestampField("created_at"),
)

func (customer) relation() *relation { return customers }
func (c customer) key() int64        { return c.ID }
func (c customer) keyOnly() row      { return customer{ID: c.ID} }

type product struct {
	ID         int64   `json:"id"`
	Name       string  `json:"name"`
	Category   string  `json:"category"`
	Price      cents   `json:"price"`
	Attributes *string `json:"attributes"` // jsonb travels as text
}

var products = newRelation("products",
	field{Name: "id", Type: "int32"},
	field{Name: "name", Type: "string"},
	field{Name: "category", Type: "string"},
	field{Name: "price", Type: "string"},
	field{Name: "attributes", Type: "string", Optional: true, Logical: "io.debezium.data.Json", Version: 1},
)

func (product) relation() *relation { return products }
func (p product) key() int64        { return p.ID }
func (p product) keyOnly() row      { return product{ID: p.ID} }

type order struct {
	ID         int64   `json:"id"`
	CustomerID int64   `json:"customer_id"`
	ProductID  int64   `json:"product_id"`
	Status     string  `json:"status"`
	Country    string  `json:"country"`
	Coupon     *string `json:"coupon"`
	Quantity   int     `json:"quantity"`
	Amount     cents   `json:"amount"`
	CreatedAt  int64   `json:"created_at"`
	UpdatedAt  int64   `json:"updated_at"`
}

var orders = newRelation("orders",
	field{Name: "id", Type: "int64"},
	field{Name: "customer_id", Type: "int32"},
	field{Name: "product_id", Type: "int32"},
	field{Name: "status", Type: "string"},
	field{Name: "country", Type: "string"},
	field{Name: "coupon", Type: "string", Optional: true},
	field{Name: "quantity", Type: "int32"},
	field{Name: "amount", Type: "string"},
	timestampField("created_at"),
	timestampField("updated_at"),
)

func (order) relation() *relation { return orders }
func (o order) key() int64        { return o.ID }
func (o order) keyOnly() row      { return order{ID: o.ID} }

var relations = []*relation{customers, products, orders}

// timestampField is a timestamp(3) column, which Debezium writes as milliseconds.
func timestampField(name string) field {
	return field{Name: name, Type: "int64", Logical: "io.debezium.time.Timestamp", Version: 1}
}
