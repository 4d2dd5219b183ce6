package main

type documentCommands struct{}
