package function

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/gamay-db/gamay/internal/vector"
)

var _ = declare(Encodings,
	&Scalar{
		Name: "toUuidBytes", Doc: "The 16 bytes of a UUID's text, or NULL if it is none.",
		Example: Example{"toUuidBytes('00000000-0000-0000-0000-0000000000ff')", "000000000000000000000000000000ff"},
		Forms: []Form{rowForm(vector.Bytes, func(f *Frame) error {
			if id, err := uuid.Parse(f.text(0)); err == nil {
				return f.putBytes(id[:])
			}
			return f.putNull()
		}, text("s"))},
	},
	&Scalar{
		Name: "fromUuidBytes", Doc: "16 bytes as a UUID's text.",
		Example: Example{"fromUuidBytes(X'000000000000000000000000000000ff')", "00000000-0000-0000-0000-0000000000ff"},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error {
			if id, err := uuid.FromBytes(f.bytes(0)); err == nil {
				return f.putText(id.String())
			}
			return errNotUUID
		}, bytesParam)},
	},
	&Scalar{
		Name: "longToHexDecimal", Aliases: []string{"toHex"}, Doc: "The 64 bits of a number as hex digits, without leading zeros.",
		Example: Example{"longToHexDecimal(255)", "ff"},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error {
			return f.putData(strconv.AppendUint(f.Out.Data, uint64(f.int(0)), 16))
		}, long("x"))},
	},
	&Scalar{
		Name: "hexDecimalToLong", Doc: "The number that hex digits stand for, with or without `0x`.", Example: Example{"hexDecimalToLong('0xff')", "255"},
		Forms: []Form{rowForm(vector.Long, func(f *Frame) error {
			if x, err := strconv.ParseInt(strings.TrimPrefix(f.text(0), "0x"), 16, 64); err == nil {
				return f.putInt(x)
			}
			return fmt.Errorf("%s is not a LONG in hex digits", vector.Excerpt(f.text(0)))
		}, text("s"))},
	},
	&Scalar{
		Name: "isSubnetOf", Doc: "Whether an IPv4 or IPv6 address lies in a network.", Example: Example{"isSubnetOf('192.0.2.0/24', '192.0.2.77')", "true"},
		Forms: []Form{{Params: []Param{setting("network"), text("address")}, Result: vector.Bool, Prepare: prepareSubnet}},
	},
)

func prepareSubnet(settings []vector.Value) (Kernel, error) {
	network, err := netip.ParsePrefix(settings[0].Text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a network such as '192.0.2.0/24'", vector.Excerpt(settings[0].Text))
	}
	return perRow(func(f *Frame) error {
		address, err := netip.ParseAddr(f.text(1))
		if err != nil {
			return fmt.Errorf("%s is not an IP address", vector.Excerpt(f.text(1)))
		}
		return f.putBool(network.Contains(address))
	}), nil
}
