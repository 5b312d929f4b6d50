package define

import (
	"fmt"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

// ErrNoStream refuses what only a table with a stream can do.
func ErrNoStream(name string) error {
	return refusal.New(refusal.ErrInvalid, "Table %s reads no stream", catalog.NameWithType(name))
}

// CheckTopic keeps a table to the topic that its rows came from. It asks the stored offsets and not the last config,
// which may have had no stream, a topic that never existed, or a variable that has changed since.
func CheckTopic(cursors []table.Cursor, stream *schema.Stream) error {
	if stream == nil {
		return nil
	}
	for _, cursor := range cursors {
		if cursor.Partition >= 0 && cursor.Topic != stream.Topic {
			return fmt.Errorf("stream.kafka.topic.name: the table has read topic %q and cannot change to another; "+
				"name that topic, or delete the table and create it again", cursor.Topic)
		}
	}
	return nil
}
