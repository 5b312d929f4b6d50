package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/upsert"
)

// A slotService has only a mirrored table, and needs no PostgreSQL.
type slotService struct{ service.Service }

func (slotService) Table(string) (service.Table, error) { return slotTable{}, nil }

type slotTable struct{ service.Table }

func (slotTable) Definition() *schema.Definition {
	return &schema.Definition{Postgres: &schema.Postgres{}}
}

// History has one version from the slot, which a table stores as its stream's partition 0, and one that was pushed.
func (slotTable) History(context.Context, []string, int) (service.History, error) {
	return service.History{Versions: []service.Version{{Version: upsert.Version{Origin: 1, Offset: 7}}, {}}}, nil
}

func TestAMirroredRowIsNotSaidToBeFromKafka(t *testing.T) {
	w, a := httptest.NewRecorder(), &api{service: slotService{}}
	if err := a.versions(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/?key=1", nil)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"source":{"type":"POSTGRES"}`, `"source":{"type":"PUSH"}`} {
		if !strings.Contains(w.Body.String(), want) {
			t.Errorf("%s lacks %s", w.Body, want)
		}
	}
}
