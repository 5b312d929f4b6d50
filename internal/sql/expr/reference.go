package expr

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Reference is what someone who writes SQL needs to know of a function.
type Reference struct {
	Name       string
	Kind       string // scalar, aggregate or window
	Aliases    []string
	Signatures []string
	Doc        string // with code between backquotes
	Example    string
}

// References describes the scalar functions, less those that are written as operators.
func References() []Reference {
	var all []Reference
	for _, s := range specials {
		if strings.HasPrefix(s.usage, s.name+"(") {
			all = append(all, Reference{s.name, "scalar", s.aliases, []string{s.usage}, s.doc, s.example.SQL})
		}
	}
	for _, s := range function.All() {
		described := s
		if s.Sibling != nil {
			described = s.Sibling
		}
		r := Reference{s.Name, "scalar", s.Aliases, nil, described.Doc, described.Example.SQL}
		for _, form := range s.Forms {
			signature := form.Usage(s.Name)
			if form.Result != vector.Null && form.Refine == nil {
				signature += " → " + form.Result.String()
			}
			r.Signatures = append(r.Signatures, signature)
		}
		r.Signatures = slices.Compact(r.Signatures)
		all = append(all, r)
	}
	return all
}
