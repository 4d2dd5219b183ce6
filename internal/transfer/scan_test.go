package transfer_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/internal/clamd"
	"github.com/intake/intake/internal/localstack"
	"github.com/intake/intake/internal/localstack/stacktest"
	"github.com/intake/intake/internal/samplepdf"
	"github.com/intake/intake/internal/server"
)

func TestInfectedContentGoesToQuarantineWhereverItHides(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(settings *server.Settings, _ *server.Deployment) { settings.Transfers.AllowUnscannable = true })
	virus := string(samplepdf.EICAR())
	for name, c := range map[string][2]string{
		"logs/virus":  {"standard", w.folder(t, records.with(tree{"logs/virus": virus, "locked.pdf": string(samplepdf.Encrypted())}))},
		".inner.zip":  {"zipfile", w.file(t, "a.zip", records.with(tree{".inner.zip": tree{"virus": virus}.zip(t)}).zip(t))},
		"further.txt": {"unzipped bag", w.folder(t, bag(records).with(tree{"further.txt": virus}))},
	} {
		id := w.submit(t, c[0], c[1], map[string]any{"processing_config": "allow-unscannable"})
		failed := w.failed(t, id, schema.FailureInfected, `"`+name+`" is infected`)
		assert.Contains(t, failed.Path, "/quarantine/")
		assert.Equal(t, schema.CodeNotResubmittable, w.Do(t, http.MethodPost, "/api/transfers/"+id+"/resubmit", nil).Problem().Code)
	}
	for _, name := range w.inShared(t) {
		assert.Contains(t, name, "quarantine/")
	}
}

func TestUnscannableFilesPassOnlyWhereOperatorAndSubmitterBothAllowIt(t *testing.T) {
	t.Parallel()
	scanner := stacktest.OwnClamd(t, localstack.ClamdOptions{MaxStreamSize: 1 << 20})
	w := newWorld(t, func(_ *server.Settings, on *server.Deployment) { on.Scanner = clamd.New(scanner.Addr()) })
	files := records.with(tree{"video.mkv": strings.Repeat("frame", 1<<20), "locked.pdf": string(samplepdf.Encrypted())})
	source, lenient := w.folder(t, files), map[string]any{"processing_config": "allow-unscannable"}

	notOffered := w.submit(t, "standard", source, lenient)
	w.failed(t, notOffered, schema.FailureUnscannable, `"video.mkv" could not be scanned`)
	assert.Equal(t, schema.CodeInvalidInput, w.Do(t, http.MethodPost, "/api/transfers", schema.NewTransfer{Path: source, ProcessingConfig: "allow-unscannable"}).Problem().Code)

	w.Restart(t, func(settings *server.Settings) { settings.Transfers.AllowUnscannable = true })
	w.failed(t, w.submit(t, "standard", source, nil), schema.FailureUnscannable, `"locked.pdf" could not be scanned`)
	w.resubmit(t, notOffered, schema.Resubmission{ProcessingConfig: "allow-unscannable"})
	for _, id := range []string{w.submit(t, "standard", source, lenient), notOffered} {
		assert.Equal(t, files.under("objects"), w.payload(t, id))
		stored := w.get(t, id)
		assert.EqualValues(t, 2, stored.Package.Unscanned)
		assert.Regexp(t, `(?s)"data/objects/locked.pdf".*password.*"data/objects/video.mkv".*larger`, readTree(t, stored.Path)["unscanned.json"])
		assert.Contains(t, string(w.ok(t, http.MethodGet, "/api/v2beta/jobs/"+id, nil).Body), `\"video.mkv\" is stored unscanned`)
	}
}

func TestAScannersOutageDelaysATransferAndDecidesNothing(t *testing.T) {
	t.Parallel()
	scanner := stacktest.OwnClamd(t, localstack.ClamdOptions{})
	w := newWorld(t, func(_ *server.Settings, on *server.Deployment) { on.Scanner = clamd.New(scanner.Addr()) })
	scanner.Kill()
	id := w.submit(t, "standard", w.folder(t, records), map[string]any{"processing_config": "allow-unscannable"})
	until(t, "the step says why it waits", func() bool {
		return strings.Contains(string(w.ok(t, http.MethodGet, "/api/v2beta/jobs/"+id, nil).Body), "scanner was unavailable")
	})
	assert.Equal(t, "PROCESSING", w.status(t, id).text("status"))
	require.NoError(t, scanner.Restart(t.Context()))
	assert.Equal(t, records.under("objects"), w.payload(t, id))
}
