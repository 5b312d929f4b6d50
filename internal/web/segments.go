package web

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/gorilla/mux"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/vector"
)

// segmentNames lists a table's segments, and those of them that are not sealed.
func segmentNames(ctx context.Context, t service.Table) (all, consuming []string, err error) {
	all, consuming = []string{}, []string{}
	segments, err := t.Segments(ctx)
	for _, segment := range segments {
		if all = append(all, segment.Name); !segment.Sealed {
			consuming = append(consuming, segment.Name)
		}
	}
	return all, consuming, err
}

func (a *api) listSegments(w http.ResponseWriter, r *http.Request) error {
	tables, err := a.tables(r)
	if err != nil {
		return err
	}
	var reply []map[string][]string
	for _, t := range slices.Backward(tables) {
		names, _, err := segmentNames(r.Context(), t)
		if err != nil {
			return err
		}
		reply = append(reply, map[string][]string{catalog.TypeOf(t.Name()): names})
	}
	return answer(w, reply)
}

func (a *api) describeSegments(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	segments, err := t.Segments(r.Context())
	if err != nil {
		return err
	}
	return answer(w, map[string][]service.Segment{"segments": segments})
}

// A commitJob is a forceCommit. It is over before its request is answered, but Pinot's clients poll it.
type commitJob struct {
	ID           string   `json:"jobId"`
	Type         string   `json:"jobType"`
	Table        string   `json:"tableName"`
	Submitted    int64    `json:"submissionTimeMs,string"`
	Committed    []string `json:"segmentsForceCommitted"`
	Pending      []string `json:"segmentsYetToBeCommitted"`
	PendingCount int      `json:"numberOfSegmentsYetToBeCommitted"`
}

const keptCommitJobs = 1000

// commitJobs remembers the latest jobs.
type commitJobs struct {
	mu   sync.Mutex
	jobs []commitJob
}

func (c *commitJobs) add(job commitJob) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.jobs = append(c.jobs[max(0, len(c.jobs)+1-keptCommitJobs):], job)
}

func (c *commitJobs) find(id string) (commitJob, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.jobs, func(job commitJob) bool { return job.ID == id }); i >= 0 {
		return c.jobs[i], true
	}
	return commitJob{}, false
}

func (a *api) forceCommit(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	job := commitJob{ID: uuid.NewString(), Type: "FORCE_COMMIT", Table: catalog.NameWithType(t.Name()), Submitted: time.Now().UnixMilli(), Pending: []string{}}
	if _, job.Committed, err = segmentNames(r.Context(), t); err != nil {
		return err
	}
	if err := t.Seal(r.Context()); err != nil {
		return err
	}
	a.commits.add(job)
	return answer(w, map[string]string{"forceCommitStatus": "SUCCESS", "jobMetaZKWriteStatus": "SUCCESS", "forceCommitJobId": job.ID})
}

func (a *api) forceCommitStatus(w http.ResponseWriter, r *http.Request) error {
	id := mux.Vars(r)["job"]
	job, found := a.commits.find(id)
	if !found {
		return refuse(http.StatusNotFound, "There is no forceCommit job %s; jobs are forgotten at a restart", vector.Excerpt(id))
	}
	return answer(w, job)
}
