package function

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"hash/crc32"
	"net/url"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

var bytesParam = param("b", vector.Bytes)

// javaURLEscapes covers where Java's URLEncoder differs from Go's.
var javaURLEscapes = strings.NewReplacer("~", "%7E", "%2A", "*")

var _ = declare(Encodings,
	&Scalar{
		Name: "toUtf8", Doc: "The bytes of text. Wherever BYTES are wanted, text without this is read as hex.",
		Example: Example{"toUtf8('añ')", "61c3b1"},
		Forms:   []Form{rowForm(vector.Bytes, func(f *Frame) error { return f.putArg(0) }, text("s"))},
	},
	&Scalar{
		Name: "fromUtf8", Doc: "The text that bytes hold. What is not UTF-8 becomes U+FFFD.", Example: Example{"fromUtf8(X'61c3b1')", "añ"},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error { return f.putValidText(f.text(0)) }, bytesParam)},
	},
	&Scalar{
		Name: "toBase64", Doc: "Bytes in Base64.", Example: Example{"toBase64(toUtf8('hi'))", "aGk="},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error {
			return f.putData(base64.StdEncoding.AppendEncode(f.Out.Data, f.bytes(0)))
		}, bytesParam)},
	},
	&Scalar{
		Name: "fromBase64", Doc: "The bytes that Base64 text holds, with or without its padding.", Example: Example{"fromBase64('aGk=')", "6869"},
		Forms: []Form{rowForm(vector.Bytes, fromBase64, text("s"))},
	},
	&Scalar{
		Name: "bytesToHex", Doc: "Bytes as hex digits.", Example: Example{"bytesToHex(X'CAFE')", "cafe"},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error { return f.putData(hex.AppendEncode(f.Out.Data, f.bytes(0))) }, bytesParam)},
	},
	&Scalar{
		Name: "hexToBytes", Doc: "The bytes that hex digits stand for.", Example: Example{"fromUtf8(hexToBytes('6869'))", "hi"},
		Forms: []Form{rowForm(vector.Bytes, func(f *Frame) error { return f.Out.AppendParsed(f.text(0)) }, text("s"))},
	},
	&Scalar{
		Name: "encodeUrl", Aliases: []string{"urlEncode"}, Doc: "Text escaped for a URL's query.", Example: Example{"encodeUrl('a b&c')", "a+b%26c"},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error {
			return f.putText(javaURLEscapes.Replace(url.QueryEscape(f.text(0))))
		}, text("s"))},
	},
	&Scalar{
		Name: "decodeUrl", Aliases: []string{"urlDecode"}, Doc: "The reverse of `encodeUrl`.", Example: Example{"decodeUrl('a+b%26c')", "a b&c"},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error {
			decoded, err := url.QueryUnescape(f.text(0))
			if err != nil {
				return fmt.Errorf("%s has a %% without two hex digits", vector.Excerpt(f.text(0)))
			}
			return f.putValidText(decoded)
		}, text("s"))},
	},
	digest("md5", "MD5", "90015098", md5.New),
	digest("sha", "SHA-1", "a9993e36", sha1.New).also("sha1"),
	digest("sha224", "SHA-224", "23097d22", sha256.New224),
	digest("sha256", "SHA-256", "ba7816bf", sha256.New),
	digest("sha512", "SHA-512", "ddaf35a1", sha512.New),
	&Scalar{
		Name: "crc32", Doc: "The IEEE CRC-32, as a signed INT.", Example: Example{"crc32(toUtf8('abc'))", "891568578"},
		Forms: []Form{rowForm(vector.Int, func(f *Frame) error { return f.putInt(int64(int32(crc32.ChecksumIEEE(f.bytes(0))))) }, bytesParam)},
	},
	&Scalar{
		Name: "murmurHash2", Doc: "`murmurHash2UTF8` of bytes.", Example: Example{"murmurHash2(toUtf8('foobar'))", "-790332482"},
		Forms: []Form{rowForm(vector.Int, func(f *Frame) error { return f.putInt(int64(murmur2(f.bytes(0)))) }, bytesParam)},
	},
	&Scalar{
		Name: "murmurHash2UTF8", Doc: "The 32-bit MurmurHash2 of text, as Kafka's partitioner computes it.",
		Example: Example{"murmurHash2UTF8('foobar')", "-790332482"},
		Forms:   []Form{rowForm(vector.Int, func(f *Frame) error { return f.putInt(int64(murmur2(f.bytes(0)))) }, text("s"))},
	},
)

func (f *Frame) putValidText(s string) error { return f.putText(strings.ToValidUTF8(s, "\uFFFD")) }

func fromBase64(f *Frame) error {
	encoded := f.bytes(0)[:len(strings.TrimRight(f.text(0), "="))]
	data, err := base64.RawStdEncoding.AppendDecode(f.Out.Data, encoded)
	if err != nil {
		return fmt.Errorf("%s is not Base64", vector.Excerpt(f.text(0)))
	}
	return f.putData(data)
}

func digest(name, algorithm, startForABC string, newHash func() hash.Hash) *Scalar {
	prepare := func([]vector.Value) (Kernel, error) {
		h := newHash()
		return perRow(func(f *Frame) error {
			h.Reset()
			h.Write(f.bytes(0))
			f.scratch = h.Sum(f.scratch[:0])
			return f.putData(hex.AppendEncode(f.Out.Data, f.scratch))
		}), nil
	}
	return &Scalar{
		Name: name, Doc: "The " + algorithm + " digest, as hex text.", Example: Example{"left(" + name + "(toUtf8('abc')), 8)", startForABC},
		Forms: []Form{{Params: []Param{bytesParam}, Result: vector.String, Prepare: prepare}},
	}
}

func murmur2(data []byte) int32 {
	const kafkaSeed, multiplier = 0x9747b28c, 0x5bd1e995
	h := kafkaSeed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		k := binary.LittleEndian.Uint32(data) * multiplier
		h = h*multiplier ^ (k^k>>24)*multiplier
	}
	if len(data) > 0 {
		var tail [4]byte
		copy(tail[:], data)
		h = (h ^ binary.LittleEndian.Uint32(tail[:])) * multiplier
	}
	h = (h ^ h>>13) * multiplier
	return int32(h ^ h>>15)
}
