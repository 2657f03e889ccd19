# One approved model over HTTP. The container's argument is NAME@champion.
# From the repository's root: docker build --file services/inference/Dockerfile --tag spectrail-inference .
FROM python:3.14-slim
ARG PIP_EXTRA_INDEX_URL
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[instruments]" \
    && useradd --create-home --uid 1000 spectrail
USER 1000
WORKDIR /home/spectrail
RUN mkdir -p .local/share
EXPOSE 8000
ENTRYPOINT ["spectrail", "serve", "--host", "0.0.0.0", "--port", "8000"]
