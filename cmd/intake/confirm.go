package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func canAsk() bool { return isTerminal(os.Stdin) }

// confirm returns nil if the user agrees, now or with --yes. unchanged says what a refusal leaves.
func confirm(ctx context.Context, yes bool, unchanged, question string) error {
	switch {
	case yes:
		return nil
	case !canAsk():
		return withStatus(exitRefused, fmt.Errorf("there is no terminal to ask on, so %s: add --yes to go ahead", unchanged))
	case !ask(ctx, question):
		return withStatus(exitRefused, fmt.Errorf("not confirmed, so %s", unchanged))
	}
	return nil
}

// ask takes anything but a yes for a no, Ctrl-C and the end of input included.
func ask(ctx context.Context, question string) bool {
	fmt.Fprint(os.Stderr, safe(question), " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- line
	}()
	var answer string
	select {
	case answer = <-answers:
	case <-ctx.Done():
	}
	if !strings.HasSuffix(answer, "\n") {
		fmt.Fprintln(os.Stderr)
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
