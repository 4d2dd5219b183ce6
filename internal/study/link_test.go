package study_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/client"
)

func TestAnyFolderAboveOrBelowGivesTheSameLinksInEitherOrder(t *testing.T) {
	first := start(t)
	for _, c := range []struct {
		list    string
		folders []string
		linked  []string
	}{
		{
			"zotero.csv",
			[]string{"", "storage/", "user/zotero/storage/"},
			[]string{"aaaa2222/alder and birch - 2017 - spore-bank decay at -20 degrees.pdf", "dddd5555/supplement.pdf", "eeee6666/full text.pdf", "ffff7777/roots; shoots.pdf", ""},
		},
		{
			"endnote.xml",
			[]string{"", "review.data/pdf/"},
			[]string{"0123456789/alder-2015-growth of salix cuttings in flooded.pdf", "2222222222/alder-2015-growth of salix cuttings in flooded.pdf", "3333333333/wind & rain #2 50%.pdf", "", "6666666666/scan0001.pdf"},
		},
	} {
		for _, folder := range c.folders {
			contents, want := files{}, make([]string, len(c.linked))
			for i, path := range c.linked {
				if path != "" {
					contents[folder+path], want[i] = path, folder+path
				}
			}
			listFirst, folderFirst := first.another(), first.another()
			listFirst.imports(listCase(t, c.list))
			listFirst.uploads(contents)
			folderFirst.uploads(contents)
			folderFirst.imports(listCase(t, c.list))
			assert.Equal(t, want, listFirst.links())
			assert.Equal(t, want, folderFirst.links())
		}
	}
}

func TestWhatAPersonLinkedOrUnlinkedOutlastsMatching(t *testing.T) {
	r := start(t)
	const list = "Title,Path\nOak,oak.pdf\nAsh,ash.pdf"
	folder := files{"oak.pdf": "a", "ash.pdf": "b", "Scans/Other.PDF": "c"}
	r.imports(list)
	r.uploads(folder)
	oak, ash := r.studies()[0], r.studies()[1]

	for range 2 {
		_, err := r.LinkStudy(t.Context(), r.ref, oak.ID, `Scans\Other.PDF`)
		require.NoError(t, err)
		_, err = r.UnlinkStudy(t.Context(), r.ref, ash.ID)
		require.NoError(t, err)
	}
	r.imports(list + "\nElm,")
	r.uploads(folder)
	assert.Equal(t, []string{"scans/other.pdf", "", ""}, r.links())
	assert.Equal(t, []string{"admin study.linked scans/other.pdf hand"}, r.events(oak))
	assert.Equal(t, []string{"admin study.unlinked ash.pdf"}, r.events(ash))

	unlinked, err := client.Collect(r.Files(t.Context(), r.ref, true))
	require.NoError(t, err)
	assert.Len(t, unlinked, 2)
	_, err = r.LinkStudy(t.Context(), r.ref, ash.ID, "../nowhere.pdf")
	assert.Equal(t, schema.CodeInvalidInput, schema.CodeOf(err))
}

func TestEditingAPathLinksButNeverUnlinks(t *testing.T) {
	r := start(t)
	r.imports("Title,Year,Path\nOak,2001,typo.pdf")
	r.uploads(files{"oak.pdf": "a"})
	id := r.studies()[0].ID
	for _, path := range []string{"Oak.pdf", "gone.pdf", "https://example.org/oak", ""} {
		study, err := r.EditStudy(t.Context(), r.ref, id, schema.StudyEdit{PDFRelativePath: &path, Year: new(int32(0)), DOI: new("doi:10.5555/a")})
		require.NoError(t, err)
		assert.Equal(t, []any{"Oak", path, "oak.pdf", "10.5555/a", (*int32)(nil)}, []any{study.Title, study.PDFRelativePath, study.DeliveredPath, study.DOI, study.Year})
	}
	_, err := r.EditStudy(t.Context(), r.ref, id, schema.StudyEdit{DOI: new("none")})
	assert.EqualError(t, err, `"none" is not a DOI`)
}

func TestDeletingOneOfTwoRivalsLinksTheOther(t *testing.T) {
	r := start(t)
	r.imports("Title,Path\nOak,1/a.pdf\nAsh,2/a.pdf")
	r.uploads(files{"a.pdf": "a"})
	require.Equal(t, []string{"", ""}, r.links())
	require.NoError(t, r.DeleteStudy(t.Context(), r.ref, r.studies()[0].ID))
	assert.Equal(t, []string{"a.pdf"}, r.links())
}

func TestOnlyADesignerOfItsOwnSearchChangesAStudy(t *testing.T) {
	r := start(t)
	r.imports("Title,DOI\nOak,10.5555/a")
	r.uploads(files{"a.pdf": "DOI: 10.5555/a"})
	study, suggestion := "/studies/"+r.studies()[0].ID.String(), "/suggestions/"+r.suggestions()[0].ID.String()
	reader, stranger, elsewhere := r.stack.NewUser(t, "reader", schema.OrgMember), r.stack.NewOrg(t, "other"), r.another()
	_, err := r.GrantRole(t.Context(), r.ref.ProjectID, reader.UserID, schema.ProjectReader)
	require.NoError(t, err)

	for _, change := range []struct {
		method, path string
		body         any
	}{
		{http.MethodPatch, study, schema.StudyEdit{}},
		{http.MethodDelete, study, nil},
		{http.MethodPut, study + "/link", schema.Link{Path: "a.pdf"}},
		{http.MethodDelete, study + "/link", nil},
		{http.MethodPost, suggestion + "/accept", nil},
		{http.MethodPost, suggestion + "/dismiss", nil},
	} {
		assert.Equal(t, http.StatusForbidden, reader.Do(t, change.method, r.path+change.path, change.body).Status, change)
		assert.Equal(t, http.StatusNotFound, stranger.Do(t, change.method, r.path+change.path, change.body).Status, change)
		assert.Equal(t, http.StatusNotFound, r.stack.Do(t, change.method, elsewhere.path+change.path, change.body).Status, change)
	}
	for _, path := range []string{"/studies/import", "/suggestions/accept"} {
		assert.Equal(t, http.StatusForbidden, reader.Do(t, http.MethodPost, r.path+path, nil).Status)
	}
	for _, path := range []string{study, "/studies/export", "/suggestions", "/files"} {
		assert.Equal(t, http.StatusOK, reader.Do(t, http.MethodGet, r.path+path, nil).Status)
		assert.Equal(t, http.StatusNotFound, stranger.Do(t, http.MethodGet, r.path+path, nil).Status)
	}
}
