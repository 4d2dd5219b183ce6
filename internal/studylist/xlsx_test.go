package studylist_test

import (
	"archive/zip"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/intake/intake/internal/studylist"
)

// workbook has sheetRows on each named sheet, from cell B3, after an empty sheet.
func workbook(t *testing.T, sheets ...string) string {
	book := excelize.NewFile()
	for _, sheet := range sheets {
		_, err := book.NewSheet(sheet)
		require.NoError(t, err)
		require.NoError(t, book.SetCellValue(sheet, "A1", "Included studies"))
		for i, row := range sheetRows {
			cell, err := excelize.CoordinatesToCellName(2, i+3)
			require.NoError(t, err)
			require.NoError(t, book.SetSheetRow(sheet, cell, &row))
		}
		runs := []excelize.RichTextRun{{Text: "Growth of "}, {Text: "Salix", Font: &excelize.Font{Italic: true}}}
		require.NoError(t, book.SetCellRichText(sheet, "B4", runs))
	}
	saved, err := book.WriteToBuffer()
	require.NoError(t, err)
	return saved.String()
}

var sheetRows = [][]any{
	{"Title", "Year", "Custom ID", "PDF path"},
	{nil, 2015, 123456789012, `pdfs\a_x0041_.pdf`},
	{},
	{"Peat & moss", time.Date(2019, 3, 1, 0, 0, 0, 0, time.UTC), nil, "b.pdf"},
}

func TestAWorkbookGivesTheStudiesOfItsTable(t *testing.T) {
	assert.Equal(t, []studylist.Record{
		{Title: "Growth of Salix", Year: 2015, CustomID: "123456789012", Paths: []string{`pdfs\aA.pdf`}},
		{Title: "Peat & moss", Year: 2019, Paths: []string{"b.pdf"}},
	}, mustRead(t, workbook(t, "Studies")))
}

func TestOneOfSeveralListsInAWorkbookMustBeChosen(t *testing.T) {
	saved := workbook(t, "Included", "Excluded")
	_, _, err := read(saved, studylist.Options{})
	assert.ErrorContains(t, err, `"Included" and "Excluded" each hold a study list: choose one with --sheet`)
	records, _, err := read(saved, studylist.Options{Sheet: "included"})
	require.NoError(t, err)
	assert.Len(t, records, 2)
	_, _, err = read(saved, studylist.Options{Sheet: "Maybe"})
	assert.ErrorContains(t, err, `no sheet "Maybe"`)
}

func TestASheetThatIsCutShortIsNotAShorterList(t *testing.T) {
	saved := workbook(t, "Studies")
	from, err := zip.NewReader(strings.NewReader(saved), int64(len(saved)))
	require.NoError(t, err)
	var cut strings.Builder
	to := zip.NewWriter(&cut)
	for _, part := range from.File {
		r, err := part.Open()
		require.NoError(t, err)
		content, err := io.ReadAll(r)
		require.NoError(t, err)
		w, err := to.Create(part.Name)
		require.NoError(t, err)
		kept, _, _ := strings.Cut(string(content), `<row r="6"`)
		_, err = io.WriteString(w, kept)
		require.NoError(t, err)
	}
	require.NoError(t, to.Close())
	_, _, err = read(cut.String(), studylist.Options{})
	assert.ErrorContains(t, err, "the workbook is damaged")
}

func TestAWorkbookThatUnpacksTooLargeIsRefusedUnread(t *testing.T) {
	var bomb strings.Builder
	archive := zip.NewWriter(&bomb)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", Method: zip.Deflate, UncompressedSize64: studylist.MaxUnpackedBytes + 1})
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	_, _, err = read(bomb.String(), studylist.Options{})
	assert.ErrorContains(t, err, "unpacks to more than 1024 MiB")
}
