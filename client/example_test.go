package client_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/client"
)

// Upload a folder of PDFs, and list the files that no study names.
func Example() {
	ctx := context.Background()
	c, err := client.New(os.Getenv("INTAKE_URL"), os.Getenv("INTAKE_TOKEN"))
	if err != nil {
		log.Fatal(err)
	}
	project, err := c.FindProject(ctx, "jose")
	if err != nil {
		log.Fatal(err)
	}
	search, err := c.FindSearch(ctx, project.ID, "main")
	if err != nil {
		log.Fatal(err)
	}

	folder, err := client.OpenFolder(ctx, "pdfs")
	if err != nil {
		log.Fatal(err)
	}
	defer folder.Close()
	for _, problem := range folder.Problems {
		fmt.Printf("left out %q: %s\n", problem.Path, problem.Detail)
	}

	upload, err := c.UploadFolder(ctx, client.RefOf(search), folder, client.UploadOptions{ConflictPolicy: schema.ReplaceIfDiffers})
	if err != nil {
		log.Fatal(err)
	}
	if upload.Status != schema.UploadComplete {
		log.Fatalf("the upload is %s", upload.Status)
	}
	for row, err := range c.BatchOutcomes(ctx, client.RefOf(search), upload.Batch.ID, schema.OutcomeUnmatched) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("no study names %q\n", row.Path)
	}
}
