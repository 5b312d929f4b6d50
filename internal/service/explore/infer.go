package explore

import (
	"cmp"
	"fmt"

	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/service/propose"
)

// Infer proposes a table for a sample, and stores nothing. Without a name it takes that of the source table, numbered
// if that is in use. qualify gives a name its database.
func (e Explorer) Infer(sample Sample, name string, qualify func(string) string) (propose.Table, error) {
	survey, topic := propose.SurveyOf(sample.Records), sample.Stream[propose.TopicKey]
	if !survey.HasRows() {
		return propose.Table{}, refusal.New(refusal.ErrInvalid, "The messages hold no rows to make a table of: %s", survey.WhyNoUpserts(topic))
	}
	if name == "" {
		base := propose.TableName(cmp.Or(survey.SourceTable(topic), "events"))
		name = base
		for n := 2; e.isTaken(qualify(name)); n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
	}
	t, err := survey.Table(propose.Choices{Name: qualify(name), Stream: sample.Stream})
	if err != nil {
		return t, refusal.New(refusal.ErrInvalid, "Cannot make a table of the messages: %w", err)
	}
	return t, nil
}

func (e Explorer) isTaken(name string) bool {
	_, hasSchema := e.State.Schemas[name]
	return hasSchema || define.CheckNameIsFree(e.State, name) != nil
}
