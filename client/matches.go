package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
)

func (s SearchRef) suggestionsPath() string { return s.path() + "/suggestions" }

// Files lists the files delivered to a search, or only those that no study links to.
func (c *Client) Files(ctx context.Context, search SearchRef, onlyUnlinked bool) iter.Seq2[schema.SearchFile, error] {
	return list[schema.SearchFile](ctx, c, search.path()+"/files", url.Values{"unlinked": {strconv.FormatBool(onlyUnlinked)}, "limit": {"1000"}})
}

// LinkStudy makes the delivered file at path the study's PDF.
func (c *Client) LinkStudy(ctx context.Context, search SearchRef, study uuid.UUID, path string) (schema.StudyDetail, error) {
	return call[schema.StudyDetail](ctx, c, http.MethodPut, search.studyPath(study)+"/link", schema.Link{Path: path})
}

// UnlinkStudy parts a study from its file, which stays with the search.
func (c *Client) UnlinkStudy(ctx context.Context, search SearchRef, study uuid.UUID) (schema.StudyDetail, error) {
	return call[schema.StudyDetail](ctx, c, http.MethodDelete, search.studyPath(study)+"/link", nil)
}

// Suggestions lists the suggestions that can be accepted now. After an upload or
// an import, call [Client.AwaitSuggestions] first.
func (c *Client) Suggestions(ctx context.Context, search SearchRef) iter.Seq2[schema.Suggestion, error] {
	return list[schema.Suggestion](ctx, c, search.suggestionsPath(), url.Values{"limit": {"1000"}})
}

// AwaitSuggestions returns when the server has read the search's unmatched files.
// If something keeps it from reading some, problem says what. While it waits, it
// calls progress, unless that is nil, every few seconds.
func (c *Client) AwaitSuggestions(ctx context.Context, search SearchRef, progress func(filesToRead int)) (problem string, err error) {
	wait := max(1, int(min(5*time.Second, c.callTimeout/2).Seconds()))
	for {
		state, err := get[schema.Suggestions](ctx, c, search.suggestionsPath()+"?limit=1&wait="+strconv.Itoa(wait))
		if err != nil || !state.Reading || state.Problem != "" {
			return state.Problem, err
		}
		if progress != nil {
			progress(int(state.FilesToRead))
		}
	}
}

// AcceptSuggestion links a suggestion's study to its file.
func (c *Client) AcceptSuggestion(ctx context.Context, search SearchRef, suggestion uuid.UUID) (schema.StudyDetail, error) {
	return post[schema.StudyDetail](ctx, c, search.suggestionsPath()+"/"+suggestion.String()+"/accept", nil)
}

// AcceptAllSuggestions accepts every open suggestion. A study that has several takes the best.
func (c *Client) AcceptAllSuggestions(ctx context.Context, search SearchRef) (schema.Accepted, error) {
	return post[schema.Accepted](ctx, c, search.suggestionsPath()+"/accept", nil)
}

// DismissSuggestion withdraws a suggestion for as long as its file stays the same.
func (c *Client) DismissSuggestion(ctx context.Context, search SearchRef, suggestion uuid.UUID) error {
	_, err := post[none](ctx, c, search.suggestionsPath()+"/"+suggestion.String()+"/dismiss", nil)
	return err
}
