package registry

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/cluster/state"
)

// The keys, and the folders of keys. Each value is JSON.
const (
	clusterKey    = "cluster"    // state.Cluster
	headKey       = "head"       // the ids of the latest updates
	controllerKey = "controller" // state.Holder, under a lease

	schemasFolder     = "schemas/"     // NAME: the schema
	tablesFolder      = "tables/"      // NAME: state.Table
	viewsFolder       = "views/"       // NAME: state.View
	generationsFolder = "generations/" // ID: state.Generation
	droppedFolder     = "dropped/"     // ID: state.Dropped
	membersFolder     = "members/"     // ID: state.Member
	checkpointsFolder = "checkpoints/" // GENERATION/SHARD: state.Checkpoint

	presentFolder = "present/" // ID: state.Presence, under a lease
	reportsFolder = "reports/" // GENERATION/SHARD/MEMBER: state.Report, under a lease; a view's id is a GENERATION too
	holdersFolder = "holders/" // GENERATION/SHARD: state.Holder, under a lease
)

func shardKey(folder string, shard state.Shard) string {
	return folder + shard.Generation + "/" + strconv.Itoa(shard.Number)
}

func reportKey(replica state.Replica) string {
	return shardKey(reportsFolder, replica.Shard) + "/" + replica.Member
}

// parseReplica also reads the name of a shard, which has no member.
func parseReplica(name string) state.Replica {
	generation, rest, _ := strings.Cut(name, "/")
	number, member, _ := strings.Cut(rest, "/")
	shard, err := strconv.Atoi(number)
	if err != nil {
		shard = -1 // which nothing looks up
	}
	return state.Replica{Shard: state.Shard{Generation: generation, Number: shard}, Member: member}
}

func encode[T any](record T) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // configs come back as they were
	if err := encoder.Encode(record); err != nil {
		panic(fmt.Sprintf("a %T cannot be encoded: %v", record, err))
	}
	return bytes.TrimSpace(text.Bytes())
}
