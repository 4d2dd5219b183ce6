package server

// DocumentSettings are the flags of documents.
type DocumentSettings struct{}

func (s *Server) addDocuments() {}
