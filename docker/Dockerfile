# The database server, and the wayfix command for the scheduled job. Build it from the top of the checkout.
FROM postgres:17-bookworm

COPY . /usr/src/wayfix
RUN sh /usr/src/wayfix/docker/install-server.sh "$PG_MAJOR" /opt/wayfix \
    && ln -s /opt/wayfix/bin/wayfix /usr/local/bin/wayfix \
    && rm -rf /usr/src/wayfix /var/lib/apt/lists/*

ENV PYTHONPATH=/opt/wayfix/modules \
    NUMBA_CACHE_DIR=/opt/wayfix/compiled \
    OMP_NUM_THREADS=1 \
    OPENBLAS_NUM_THREADS=1 \
    WAYFIX_HOME=/var/lib/wayfix/workspace \
    WAYFIX_CACHE=/var/lib/wayfix/cache

CMD ["postgres", "-c", "shared_buffers=512MB", "-c", "work_mem=128MB", "-c", "max_wal_size=4GB", \
     "-c", "jit=off", "-c", "log_min_error_statement=panic", "-c", "log_error_verbosity=terse"]
