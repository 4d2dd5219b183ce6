#!/bin/sh
# Writes .env, with a random value for each secret that docker-compose.yml needs.
set -eu
cd "$(dirname "$0")/.."
if [ -e .env ]; then
	echo ".env exists, and was left alone: the services' volumes may already hold its passwords." >&2
	exit 1
fi
umask 077
for name in POSTGRES_PASSWORD INTAKE_SERVER_PASSWORD RABBITMQ_PASSWORD INTAKE_S3_SECRET_KEY; do
	echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done >.env
