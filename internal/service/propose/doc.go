// Package propose makes a schema and a table config from sampled messages, for gamay mirror and the console.
//
// A [Source] reads the samples, [SurveyOf] finds what they have in common, and [Survey.Table] makes a table of that and
// checks it as a server would. Nothing is guessed: a type that only looks likely is a [Suggestion], for a person to
// take or leave.
//
// Start with survey.go. columns.go and config.go make the table.
package propose
