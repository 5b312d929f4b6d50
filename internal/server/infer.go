package server

import (
	"cmp"
	"fmt"

	"github.com/gamay-db/gamay/internal/server/propose"
)

// Infer proposes a table for a sample, and stores nothing. Without a name it takes that of the source table, numbered
// if that is in use. qualify gives a name its database.
func (s *Server) Infer(sample Sample, name string, qualify func(string) string) (propose.Table, error) {
	survey, topic := propose.SurveyOf(sample.Records), sample.Stream[propose.TopicKey]
	if !survey.HasRows() {
		return propose.Table{}, refuse(ErrInvalid, "The messages hold no rows to make a table of: %s", survey.WhyNoUpserts(topic))
	}
	if name == "" {
		base := propose.TableName(cmp.Or(survey.SourceTable(topic), "events"))
		name = base
		for n := 2; s.isTaken(qualify(name)); n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
	}
	t, err := survey.Table(propose.Choices{Name: qualify(name), Stream: sample.Stream})
	if err != nil {
		return t, refuse(ErrInvalid, "Cannot make a table of the messages: %w", err)
	}
	return t, nil
}

func (s *Server) isTaken(name string) bool {
	_, hasSchema := s.catalog.State().Schemas[name]
	return hasSchema || s.checkNameIsFree(name) != nil
}
