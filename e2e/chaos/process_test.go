//go:build linux

package chaos

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const restartDelay = 250 * time.Millisecond

// process is a serve or an agent, which is started again whenever it ends, as a service manager would.
type process struct {
	args, env []string
	home      string // holds its temporary folder, its scratch and its log
	running   atomic.Pointer[os.Process]
}

func (p *process) log() string { return filepath.Join(p.home, "log") }

// keepRunning returns once ctx has ended and the process has gone.
func (p *process) keepRunning(ctx context.Context) error {
	log, err := os.Create(p.log())
	if err != nil {
		return err
	}
	defer log.Close()
	for ctx.Err() == nil {
		cmd := exec.CommandContext(ctx, p.args[0], p.args[1:]...)
		// Through a pipe, so that a full disk doesn't silence it.
		piped := io.MultiWriter(log)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.home, p.env, piped, piped, time.Second
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		if err := cmd.Start(); err != nil && ctx.Err() == nil {
			return err
		} else if err == nil {
			p.running.Store(cmd.Process)
			_ = cmd.Wait() // the state says how it ended
			p.running.Store(nil)
			fmt.Fprintf(log, "time=%s ENDED: %s\n", time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), cmd.ProcessState)
		}
		sleep(ctx, restartDelay)
	}
	return nil
}

// PID is 0 between two runs.
func (p *process) PID() int {
	if running := p.running.Load(); running != nil {
		return running.Pid
	}
	return 0
}

func (p *process) signal(signal syscall.Signal) bool {
	running := p.running.Load()
	return running != nil && running.Signal(signal) == nil
}

// family returns a process and its descendants.
func family(pid int) []int {
	pids := []int{pid}
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, thread := range threads {
		children, _ := os.ReadFile(thread)
		for child := range strings.FieldsSeq(string(children)) {
			if child, err := strconv.Atoi(child); err == nil {
				pids = append(pids, family(child)...)
			}
		}
	}
	return pids
}

func stopped(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Contains(string(stat), ") T ")
}

// watchLogs returns a function that says whether any of the logs has gained some words since.
func watchLogs(logs ...string) func(words string) bool {
	starts := map[string]int64{}
	for _, log := range logs {
		if info, err := os.Stat(log); err == nil {
			starts[log] = info.Size()
		}
	}
	return func(words string) bool {
		for log, start := range starts {
			if file, err := os.Open(log); err == nil {
				gained, _ := io.ReadAll(io.NewSectionReader(file, start, 1<<30))
				file.Close()
				if strings.Contains(string(gained), words) {
					return true
				}
			}
		}
		return false
	}
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// await reports whether something came true before ctx ended.
func await(ctx context.Context, comesTrue func() bool) bool {
	for !comesTrue() {
		if !sleep(ctx, 30*time.Millisecond) {
			return comesTrue()
		}
	}
	return true
}

func awaitFor(ctx context.Context, limit time.Duration, comesTrue func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return await(ctx, comesTrue)
}
