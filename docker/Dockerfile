FROM python:3.14-slim
COPY . /source
RUN pip install --no-cache-dir /source && rm -r /source
# Any user may run it, and compiled kernels and downloads last beside their data.
ENV HOME=/tmp YETI_CACHE=/data/.yeti-cache NUMBA_CACHE_DIR=/data/.yeti-cache/kernels
USER 1000:1000
WORKDIR /data
ENTRYPOINT ["yeti-db"]
CMD ["--help"]
