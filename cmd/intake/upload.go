package main

type uploadCommands struct{}
