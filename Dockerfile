FROM python:3.13-slim

# LightGBM needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md /tmp/wattsieve/
COPY src /tmp/wattsieve/src
RUN pip install --no-cache-dir "/tmp/wattsieve[app]" && rm -r /tmp/wattsieve
COPY scripts/start_container.sh /usr/local/bin/

# Kernels are compiled once, and not each time that the container is made anew.
ENV NUMBA_CACHE_DIR=/data/numba-cache
EXPOSE 8765
ENTRYPOINT ["sh", "/usr/local/bin/start_container.sh"]
