# The review site, the registry and MLflow's tracking, behind one door.
# From the repository's root: docker build --file services/server/Dockerfile --tag spectrail-server .
FROM python:3.14-slim
ARG PIP_EXTRA_INDEX_URL
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[postgres,s3]" \
    && useradd --create-home --uid 1000 spectrail
USER 1000
WORKDIR /home/spectrail
RUN mkdir workspace
EXPOSE 8080
HEALTHCHECK --start-period=10m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health')"]
ENTRYPOINT ["spectrail"]
CMD ["server", "--host", "0.0.0.0", "--port", "8080", "--behind-proxy"]
