package bug

import (
	"errors"
	"sync"
	"unsafe"
)

// A mapping is memory that a file stands behind.
type mapping struct {
	start, size uintptr
	explain     func(offset int) error
}

var mappings sync.Map // a set of *mapping

// ExplainFaults has [Contain] report a fault in data as explain words it, and not as a bug, until forget is called.
func ExplainFaults(data []byte, explain func(offset int) error) (forget func()) {
	m := &mapping{start: uintptr(unsafe.Pointer(unsafe.SliceData(data))), size: uintptr(len(data)), explain: explain}
	mappings.Store(m, nil)
	return func() { mappings.Delete(m) }
}

// explainFault returns nil unless a panic's cause is a fault in a known mapping.
func explainFault(cause error) error {
	var fault interface{ Addr() uintptr }
	if !errors.As(cause, &fault) {
		return nil
	}
	for key := range mappings.Range {
		if m := key.(*mapping); fault.Addr()-m.start < m.size {
			return m.explain(int(fault.Addr() - m.start))
		}
	}
	return nil
}
