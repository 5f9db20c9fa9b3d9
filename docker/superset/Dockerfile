# Apache's own image has no PostgreSQL driver. This one runs what `make test-superset` tests.
FROM python:3.11-slim-bookworm

COPY requirements.txt /opt/superset/
RUN pip install --no-cache-dir --no-deps --requirement /opt/superset/requirements.txt \
    && useradd --create-home --home-dir /var/lib/superset superset
COPY --chmod=644 start.sh superset_config.py /opt/superset/

USER superset
ENV SUPERSET_HOME=/var/lib/superset
CMD ["sh", "/opt/superset/start.sh", "0.0.0.0:8088"]
