package schema

// Page is one page of a list. Pass NextCursor as the cursor parameter to get
// the page after it.
type Page[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"nextCursor,omitempty" doc:"Absent on the last page."`
}
