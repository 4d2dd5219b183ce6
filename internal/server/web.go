package server

func (s *Server) addWebApp() {}
