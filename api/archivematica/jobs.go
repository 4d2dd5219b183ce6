package archivematica

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
)

// linkSpace derives each kind of job's link_uuid, which clients may have stored.
var linkSpace = uuid.MustParse("6f0c1f6e-5d0b-4c58-9d53-0d6b2f7f3a41")

// microservices group the kinds of step.
var microservices = map[string]string{
	"retrieve": "Retrieve transfer",
	"approve":  "Approve transfer",
	"copy":     "Verify transfer compliance",
	"unpack":   "Verify transfer compliance",
	"check":    "Verify transfer compliance",
	"scan":     "Scan for viruses",
	"verify":   "Verify transfer checksums",
	"store":    "Store AIP",
	"reject":   "Reject transfer",
}

var jobStatuses = map[schema.StepStatus]string{
	schema.StepQueued:   "PROCESSING",
	schema.StepRunning:  "PROCESSING",
	schema.StepWaiting:  "USER_INPUT",
	schema.StepComplete: "COMPLETE",
	schema.StepFailed:   "FAILED",
}

func (h handlers) jobs(r *Request) error {
	t, err := h.get(r, transferUnit)
	if schema.CodeOf(err) == schema.CodeNotFound {
		// A SIP's one job is the storing of its bag, under an id of its own.
		if t, err = h.get(r, sipUnit); err == nil {
			t.Steps = t.Steps[len(t.Steps)-1:]
			t.Steps[0].ID = uuid.NewSHA1(t.Steps[0].ID, []byte("SIP"))
		}
	}
	if schema.CodeOf(err) == schema.CodeNotFound {
		return invalid("No jobs found for unit: %s", r.RawID)
	} else if err != nil {
		return err
	}
	query, jobs := r.URL.Query(), []object{}
	for _, step := range t.Steps {
		job := object{
			"uuid": step.ID, "name": step.Name, "status": jobStatuses[step.Status], "microservice": microservices[step.Kind],
			"link_uuid": uuid.NewSHA1(linkSpace, []byte(step.Kind)).String(), "tasks": []object{task(t, step, query.Has("detailed"))},
		}
		if len(step.Notes) > 0 {
			job["detail"] = strings.Join(step.Notes, "\n")
		}
		if wanted(job, query) {
			jobs = append(jobs, job)
		}
	}
	writeJSON(r.W, http.StatusOK, jobs)
	return nil
}

// wanted applies the filters. People paste names from the dashboard, with their labels.
func wanted(job object, query url.Values) bool {
	for key, label := range map[string]string{"microservice": "Microservice:", "name": "Job:", "link_uuid": ""} {
		if want := strings.TrimSpace(strings.TrimPrefix(query.Get(key), label)); want != "" && job[key] != want {
			return false
		}
	}
	return true
}

// task is a step's only one, which covers the whole transfer.
func task(t schema.Transfer, step schema.TransferStep, detailed bool) object {
	task := object{"uuid": uuid.NewSHA1(step.ID, []byte("task")), "exit_code": nil}
	switch step.Status {
	case schema.StepComplete:
		task["exit_code"] = 0
	case schema.StepFailed:
		task["exit_code"] = 1
	}
	if !detailed {
		return task
	}
	task["file_uuid"], task["file_name"], task["duration"] = nil, t.Name, 0
	task["time_created"], task["time_started"], task["time_ended"] = stamp(&step.CreatedAt), stamp(step.StartedAt), stamp(step.EndedAt)
	if step.StartedAt != nil && step.EndedAt != nil {
		task["duration"] = int(step.EndedAt.Sub(*step.StartedAt).Seconds())
	}
	return task
}

func stamp(at *time.Time) any {
	if at == nil {
		return nil
	}
	return at.UTC().Format("2006-01-02T15:04:05")
}
