package main

type studyCommands struct{}
