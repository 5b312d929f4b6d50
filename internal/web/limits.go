package web

import (
	"cmp"
	"net/http"

	sizes "github.com/docker/go-units"
)

// Limits bounds request bodies, in bytes. Zero stands for the default.
type Limits struct {
	PushBody   int64 // 1 GiB, both before and after decompression
	ConfigBody int64 // 4 MiB
	SQLText    int64 // 4 MiB; a query's body may be larger by what JSON needs to carry the text
}

// A bodyLimit is the limit of one kind of body.
type bodyLimit struct {
	bytes int64
	flag  string
	// weight is about the memory that each byte comes to take, in a body that is read whole.
	weight int
}

func (l Limits) push() bodyLimit {
	return bodyLimit{bytes: cmp.Or(l.PushBody, 1<<30), flag: "--max-push-size"}
}

func (l Limits) config() bodyLimit {
	return bodyLimit{bytes: cmp.Or(l.ConfigBody, 4<<20), flag: "--max-config-size", weight: 32}
}

// query leaves it to the broker to hold the text itself to its limit, and to count its tree. Written as \u00e9, a
// letter takes three times its bytes.
func (l Limits) query() bodyLimit {
	return bodyLimit{bytes: 3*cmp.Or(l.SQLText, 4<<20) + 64<<10, flag: "--max-sql-size", weight: 3}
}

func (l bodyLimit) exceeded() error {
	return refuse(http.StatusRequestEntityTooLarge, "The request body is over the limit of %s; send less, or raise %s",
		sizes.BytesSize(float64(l.bytes)), l.flag)
}
