# From the repository's root: docker build --file deploy/Dockerfile --tag cadewatch .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/cadewatch && /opt/cadewatch/bin/pip install --no-cache-dir /source

FROM python:3.11-slim
COPY --from=build /opt/cadewatch /opt/cadewatch
RUN useradd --uid 10001 --home-dir /var/lib/cadewatch cadewatch \
 && install --directory --owner cadewatch --group cadewatch --mode 700 /var/lib/cadewatch
ENV PATH=/opt/cadewatch/bin:$PATH CADEWATCH_HOME=/var/lib/cadewatch CADEWATCH_LOG=json PYTHONUNBUFFERED=1
USER cadewatch
WORKDIR /var/lib/cadewatch
VOLUME /var/lib/cadewatch
EXPOSE 8000
CMD ["cadewatch", "serve", "--host", "0.0.0.0"]
