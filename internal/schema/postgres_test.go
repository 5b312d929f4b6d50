package schema

import (
	"fmt"
	"strings"
	"testing"
)

func TestPostgresConfig(t *testing.T) {
	const (
		columns = `{"schemaName":"t","primaryKeyColumns":["id"],"dimensionFieldSpecs":[{"name":"id","dataType":"INT"}]}`
		config  = `{"tableName":"t","tableType":"REALTIME","upsertConfig":{"mode":"FULL"},
			"ingestionConfig":{"postgresConfig":{"url":"postgres://u@h/d","password":"hunter2","mirror":"m","table":" T"}}}`
	)
	t.Setenv("GAMAY_SECRET_PG", "filled")
	def, err := Define(columns, strings.Replace(config, "hunter2", "${GAMAY_SECRET_PG}", 1))
	if want := (Postgres{URL: "postgres://u@h/d", Password: "filled", Mirror: "m", Schema: "public", Table: " T", AutoRebuild: true}); err != nil || *def.Postgres != want {
		t.Fatalf("got %+v, %v", def, err)
	}
	stored, err := ParseTable([]byte(config))
	if err != nil || strings.Contains(string(stored.MaskedJSON()), "hunter2") {
		t.Fatalf("got %+v, %v", stored, err)
	}
	for _, c := range []struct{ old, edit, want string }{
		{"hunter2", "other", "<nil>"},
		{"@h", "@moved", "<nil>"},
		{"hunter2", "${HOME}", "GAMAY_SECRET_"},
		{`"m"`, `"My mirror"`, "postgresConfig.mirror"},
		{"FULL", "NONE", "mode FULL"},
		{`"url":"postgres://u@h/d",`, "", "postgresConfig.url"},
		{`"ingestionConfig":{`, `"tableIndexConfig":{"streamConfigs":{"stream.kafka.topic.name":"t","bootstrap.servers":"h:1"}},"ingestionConfig":{`, "keep one"},
		{`" T"`, `"other"`, "cannot change"},
		{`"m"`, `"n"`, "cannot change"},
		{`"mirror"`, `"publication":"p","mirror"`, "cannot change"},
	} {
		text := strings.Replace(config, c.old, c.edit, 1)
		if _, err = Define(columns, text); err == nil {
			next, _ := ParseTable([]byte(text))
			err = next.CheckUpdate(stored)
		}
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s gives %v; want %s", c.edit, err, c.want)
		}
	}
}
