// Package client talks to an intake server.
//
// A [Client] has a method for each route, which makes one request and returns
// the types of package schema. Lists are iterators that fetch pages as they are
// needed; [Collect] turns one into a slice.
//
// To upload a folder of PDFs, check it with [OpenFolder], ask
// [Client.PreviewFolder] what would match, and hand it to [Client.UploadFolder],
// which sends what the search lacks, retries, resumes, and follows it to the end.
//
// # Errors
//
// A refusal by the server is a [*schema.Problem], whose stable code
// [schema.CodeOf] returns. No answer at all is [ErrUnreachable], and an answer
// from some other program is [ErrNotIntake]. No error holds a token or a
// presigned URL.
//
// The package prints nothing, and reads no environment variable but those of
// [net/http.ProxyFromEnvironment].
package client
