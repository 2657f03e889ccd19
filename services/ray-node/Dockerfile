# A Ray head or worker, for compose, Ray's cluster launcher and KubeRay.
# From the repository's root: docker build --file services/ray-node/Dockerfile --tag spectrail-ray-node .
# Its Python should be that of the machines which send it studies.
ARG PYTHON=3.14
FROM python:${PYTHON}-slim
# KubeRay's probes use wget, and the launcher uses SSH and rsync.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openssh-client procps rsync wget \
    && rm -rf /var/lib/apt/lists/*
ARG PIP_EXTRA_INDEX_URL
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[cluster,instruments,s3]" \
    && useradd --create-home --uid 1000 spectrail
USER 1000
WORKDIR /home/spectrail
ENV HOME=/home/spectrail
# KubeRay and the launcher start Ray themselves, so the image keeps it from reaching out.
# Without this file, Ray probes cloud metadata addresses before it looks at the opt-out.
RUN echo '{}' > ray_bootstrap_config.yaml
ENV RAY_USAGE_STATS_ENABLED=0
ENV RAY_USAGE_STATS_REPORT_URL=disabled
ENV RAY_AUTH_MODE=token
CMD ["spectrail", "cluster", "start"]
