package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/intake/intake/internal/tracing"
)

// telemetryFlags are shared by every long-running command.
type telemetryFlags struct {
	LogLevel     slog.Level `default:"info" help:"Least level to log: debug, info, warn or error. At debug, a server logs every request."`
	LogFormat    string     `default:"text" enum:"text,json" help:"Log as text or json."`
	OTLPEndpoint string     `name:"otlp-endpoint" placeholder:"URL" help:"Send traces to this OpenTelemetry collector, by OTLP over HTTP. The standard OTEL_ variables set headers and sampling."`
}

func (f telemetryFlags) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	if f.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

// startTelemetry returns the log, and sends the traces of service until stop is called.
func (f telemetryFlags) startTelemetry(ctx context.Context, service string) (log *slog.Logger, stop func(), err error) {
	log = f.logger()
	if f.OTLPEndpoint == "" {
		return log, func() {}, nil
	}
	if stop, err = tracing.Export(ctx, f.OTLPEndpoint, service, version(), log); err != nil {
		return nil, nil, withStatus(exitRefused, fmt.Errorf("--otlp-endpoint: %w", err))
	}
	return log, stop, nil
}
