package function

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/vector"
)

const exampleURL = "'https://shop.example:8443/cart/7?q=red+wine#top'"

var _ = declare(Encodings,
	urlPart("urlProtocol", "The scheme of a URL. Here and in the next five, a missing part or a malformed URL gives empty text.", "https",
		func(u *url.URL) string { return u.Scheme }),
	urlPart("urlDomain", "The host, without its port.", "shop.example", (*url.URL).Hostname),
	urlPart("urlPath", "The path, unescaped.", "/cart/7", func(u *url.URL) string { return u.Path }),
	urlPart("urlQueryString", "What follows the `?`, as written.", "q=red+wine", func(u *url.URL) string { return u.RawQuery }),
	urlPart("urlFragment", "What follows the `#`, unescaped.", "top", func(u *url.URL) string { return u.Fragment }),
	&Scalar{
		Name: "extractUrlParameter", Doc: "The first value of a query's parameter, as written; `decodeUrl` unescapes it.",
		Example: Example{"extractUrlParameter(" + exampleURL + ", 'q')", "red+wine"},
		Forms:   []Form{rowForm(vector.String, urlParameter, text("url"), text("name"))},
	},
	&Scalar{
		Name: "urlPort", Doc: "The port, or `default` if the URL names none.", Example: Example{"urlPort(" + exampleURL + ")", "8443"},
		Forms: []Form{rowForm(vector.Long, func(f *Frame) error {
			if port, err := strconv.ParseUint(f.url(0).Port(), 10, 16); err == nil {
				return f.putInt(int64(port))
			}
			return putDefault(f)
		}, text("url"), long("default").orInt(0))},
	},
)

// url returns an empty URL for text that is none.
func (f *Frame) url(arg int) *url.URL {
	if u, err := url.Parse(f.text(arg)); err == nil {
		return u
	}
	return &url.URL{}
}

func urlPart(name, doc, want string, part func(*url.URL) string) *Scalar {
	return &Scalar{
		Name: name, Doc: doc, Example: Example{name + "(" + exampleURL + ")", want},
		Forms: []Form{rowForm(vector.String, func(f *Frame) error { return f.putValidText(part(f.url(0))) }, text("url"))},
	}
}

func urlParameter(f *Frame) error {
	for pair := range strings.SplitSeq(f.url(0).RawQuery, "&") {
		if name, value, _ := strings.Cut(pair, "="); name == f.text(1) {
			return f.putText(value)
		}
	}
	return f.putText("")
}
