package function

import (
	"github.com/gamay-db/gamay/internal/checksum"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Encodings,
	&Scalar{
		Name: "checksum", Doc: "63 bits of the SHA-256 of the arguments' `exactText`, NULLs included. [`gamay verify`](verify.md) has PostgreSQL compute the same.",
		Example: Example{"checksum(7, 'a', NULL)", "5268558281616229147"},
		Forms:   []Form{{Params: []Param{anything("x")}, Variadic: true, SeesNulls: true, Result: vector.Long, Prepare: prepareChecksum}},
	},
	&Scalar{
		Name: "exactText", Doc: "The one text that equal values of a type share: microseconds for a TIMESTAMP, the bits of a DOUBLE in hex, " +
			"JSON as PostgreSQL's `jsonb` prints it, and for an array a JSON array of such texts.",
		Example: Example{"exactText(TIMESTAMP '1970-01-01 00:00:01.5')", "1500000"},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error {
			v, i := f.at(0)
			return f.putData(checksum.AppendText(f.Out.Data, v, i))
		}, anything("x"))},
	},
)

func prepareChecksum([]vector.Value) (Kernel, error) {
	var row checksum.Row
	return perRow(func(f *Frame) error {
		for arg := range f.Args {
			row.Add(f.at(arg))
		}
		return f.putInt(row.Sum())
	}), nil
}
