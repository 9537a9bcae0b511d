# From the repository's root: docker build -f deploy/Dockerfile -t REGISTRY/usher:VERSION .
ARG BUILDER=debian:12-slim
FROM ${BUILDER} AS build
WORKDIR /src
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages build image
COPY . .
RUN make build && deploy/stage-image build/usher /image

FROM scratch
COPY --from=build /image /
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
EXPOSE 9443 8000
ENTRYPOINT ["/usr/bin/usher"]
CMD ["serve"]
