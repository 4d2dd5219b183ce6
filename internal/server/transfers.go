package server

// TransferSettings are the flags of transfers.
type TransferSettings struct{}

func (s *Server) addTransfers() {}
