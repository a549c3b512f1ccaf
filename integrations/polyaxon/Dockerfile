# From the root of a clone: docker build -f integrations/polyaxon/Dockerfile -t evalgate .
FROM python:3.11-slim

COPY pyproject.toml README.md LICENSE /tmp/evalgate/
COPY src /tmp/evalgate/src
RUN pip install --no-cache-dir /tmp/evalgate && rm -r /tmp/evalgate

# An empty working folder, since evalgate imports nothing from the folder in which it runs.
WORKDIR /run/evalgate
USER 65534:65534
ENTRYPOINT ["evalgate"]
