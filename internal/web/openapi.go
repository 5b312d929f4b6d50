package web

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

//go:embed openapi/*.yaml
var fragments embed.FS

// An object is a part of the OpenAPI document that is mostly passed on unread.
type object = map[string]any

// A description is the OpenAPI document, or one fragment of it.
type description struct {
	OpenAPI    string            `json:"openapi"`
	Info       object            `json:"info"`
	Paths      map[string]object `json:"paths"`      // by path and method
	Components map[string]object `json:"components"` // by kind and name
}

func (a *api) describeAPI(w http.ResponseWriter, _ *http.Request) error {
	d, err := describe(fragments, a.routes())
	if err != nil {
		return err
	}
	d.Info["version"] = a.identity.Version
	return answer(w, d)
}

// describe merges the fragments, and adds to each operation what follows from its route.
func describe(files fs.FS, routes []route) (*description, error) {
	names, err := fs.Glob(files, "openapi/*.yaml")
	if err != nil {
		return nil, err
	}
	whole := &description{Paths: map[string]object{}, Components: map[string]object{}}
	for _, name := range names {
		if err := whole.include(files, name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, route := range routes {
		if operation, found := whole.Paths[route.path][strings.ToLower(route.method)].(object); found {
			whole.complete(operation, route)
		}
	}
	return whole, nil
}

func (d *description) include(files fs.FS, name string) error {
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	fragment, err := parseFragment(text)
	if err != nil {
		return err
	}
	if fragment.Info != nil {
		d.OpenAPI, d.Info = fragment.OpenAPI, fragment.Info
	}
	for _, item := range fragment.Paths {
		for _, member := range item {
			if operation, ok := member.(object); ok && operation["tags"] == nil {
				operation["tags"] = []string{strings.TrimSuffix(path.Base(name), ".yaml")}
			}
		}
	}
	if err := mergeInto(d.Paths, fragment.Paths); err != nil {
		return err
	}
	return mergeInto(d.Components, fragment.Components)
}

func parseFragment(text []byte) (fragment description, err error) {
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return fragment, err
	}
	quoteNumericKeys(&root)
	var tree object
	if err := root.Decode(&tree); err != nil {
		return fragment, err
	}
	if text, err = json.Marshal(tree); err != nil {
		return fragment, err
	}
	return fragment, json.Unmarshal(text, &fragment)
}

// quoteNumericKeys lets a status be written without quotes, though JSON has only text for keys.
func quoteNumericKeys(node *yaml.Node) {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Tag == "!!int" {
			child.Tag = "!!str"
		}
		quoteNumericKeys(child)
	}
}

func mergeInto(whole, fragment map[string]object) error {
	for group, members := range fragment {
		if whole[group] == nil {
			whole[group] = object{}
		}
		for name, member := range members {
			if _, taken := whole[group][name]; taken {
				return fmt.Errorf("another fragment has %s in %s too", name, group)
			}
			whole[group][name] = member
		}
	}
	return nil
}

var pathVariable = regexp.MustCompile(`\{(\w+)\}`)

// complete adds an operation's role, its security, its errors, and the shared parameter for each variable of its path
// that it does not declare.
func (d *description) complete(operation object, route route) {
	operation["x-role"], operation["security"] = route.needs.String(), []object{}
	if route.needs > anyone {
		operation["security"] = []object{{"basic": []string{}}, {"bearer": []string{}}}
	}
	if responses, ok := operation["responses"].(object); ok && responses["default"] == nil {
		responses["default"] = object{"$ref": "#/components/responses/Error"}
	}
	for _, variable := range pathVariable.FindAllStringSubmatch(route.path, -1) {
		own, _ := operation["parameters"].([]any)
		shared, _ := d.Paths[route.path]["parameters"].([]any)
		reference := "#/components/parameters/" + variable[1]
		if !slices.ContainsFunc(slices.Concat(own, shared), func(parameter any) bool {
			p, _ := parameter.(object)
			return p["$ref"] == reference || p["name"] == variable[1] && p["in"] == "path"
		}) {
			operation["parameters"] = append(own, object{"$ref": reference})
		}
	}
}
