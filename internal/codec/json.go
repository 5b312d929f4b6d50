package codec

import (
	"bytes"
	"encoding/json"
)

// An envelope is a small file that people may have to look into. Its version keeps its place in every release.
type envelope struct {
	Version  uint32          `json:"version"`
	Checksum uint32          `json:"checksum"` // of State without whitespace
	State    json.RawMessage `json:"state"`
}

// EncodeJSON returns a file of indented JSON that holds a state, the format version and a checksum.
func EncodeJSON[T any](state T) ([]byte, error) {
	content, err := marshal(state, "")
	if err != nil {
		return nil, err
	}
	return marshal(envelope{Version, Checksum(bytes.TrimSpace(content)), content}, "  ")
}

func marshal[T any](value T, indent string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // configs come back byte for byte
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return text.Bytes(), err
}

// DecodeJSON reads what EncodeJSON wrote. Its error is a *DamageError or a *VersionError, for which it takes the path.
func DecodeJSON[T any](path string, text []byte) (state T, err error) {
	var file envelope
	if err := json.Unmarshal(text, &file); err != nil && file.Version <= Version { // a later release's fields may have other types
		return state, Damage(path, 0, "%v", err)
	}
	if err := CheckVersion(path, 0, file.Version); err != nil {
		return state, err
	}
	var content bytes.Buffer
	if json.Compact(&content, file.State) != nil || Checksum(content.Bytes()) != file.Checksum {
		return state, Damage(path, 0, "its state fails its checksum")
	}
	if err := json.Unmarshal(content.Bytes(), &state); err != nil {
		return *new(T), Damage(path, 0, "%v", err)
	}
	return state, nil
}
