# From the repository's root: docker build -f deploy/Dockerfile -t nodgate .
FROM python:3.11-slim AS build
COPY . /src
RUN python -m venv /opt/nodgate \
 && /opt/nodgate/bin/pip install --no-cache-dir --constraint /src/constraints.txt "/src[discord,matrix]"

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --home-dir /var/lib/nodgate --shell /usr/sbin/nologin nodgate \
 && install -d -o nodgate -g nodgate -m 700 /var/lib/nodgate
COPY --from=build /opt/nodgate /opt/nodgate
COPY deploy/healthcheck.py /opt/nodgate/
ENV PATH=/opt/nodgate/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    NODGATE_HOME=/var/lib/nodgate \
    NODGATE_LISTEN=0.0.0.0:8787
USER 10001:10001
VOLUME /var/lib/nodgate
EXPOSE 8787
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s CMD ["python", "/opt/nodgate/healthcheck.py"]
ENTRYPOINT ["nodgate"]
CMD ["serve"]
