package flatten

import (
	"bytes"

	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

// typeFields appends, each after a comma, the schema nodes of the flat names that come from a struct's fields. It
// leaves out those whose values mean what they seem to.
func (p *Plan) typeFields(dst []byte, r routes, at place, structure []byte) []byte {
	for _, node := range jsonpath.Members(jsonpath.Member(structure, "fields")) {
		member := at.below(jsonpath.Member(node, "field"), p.Delimiter)
		s := r[string(member.path)]
		if s == nil {
			continue
		}
		if items := jsonpath.Member(node, "items"); s.unnests && items != nil {
			node, member.direct = items, false
		}
		for _, out := range s.outputs {
			if !member.serves(&out) {
				dst = appendTypeField(dst, &out, node)
			}
		}
		if s.leadsOn {
			member.direct = member.direct && s == p.envelope["after"]
			dst = p.typeFields(dst, r, member, node)
		}
	}
	return dst
}

func appendTypeField(dst []byte, out *output, node []byte) []byte {
	if out.part == values {
		node = jsonpath.Member(node, "values")
	}
	if out.part == keys || !bytes.Contains(node, []byte(`"name"`)) && !bytes.Contains(node, []byte(`"bytes"`)) {
		return dst
	}
	dst = append(append(dst, `,{"field":`...), out.quoted...)
	if out.part == values {
		return append(append(append(dst, `,"type":"array","items":`...), node...), '}')
	}
	for name, value := range jsonpath.Members(node) {
		if string(name) != `"field"` {
			dst = append(jsontext.AppendRawName(dst, name), value...)
		}
	}
	return append(dst, '}')
}

// A typeCache holds, for recent schema blocks, the same block with the types of the flat names in it.
type typeCache map[string][]byte

const maxCachedTypes = 16

// get extends the root struct, and an envelope's after and before. start is the path of the root.
func (c typeCache) get(p *Plan, r routes, start string, block []byte) []byte {
	if extended, ok := c[string(block)]; ok {
		return extended
	}
	added := p.typeFields(nil, r, place{path: []byte(start), direct: true}, block)
	fields := jsonpath.Member(block, "fields")
	edits := []edit{extend(fields, added)}
	for _, node := range jsonpath.Members(fields) {
		if name := string(jsonpath.Member(node, "field")); name == `"after"` || name == `"before"` {
			edits = append(edits, extend(jsonpath.Member(node, "fields"), added))
		}
	}
	if len(c) == maxCachedTypes {
		clear(c)
	}
	extended := bytes.Clone(splice(block, edits))
	c[string(block)] = extended
	return extended
}
