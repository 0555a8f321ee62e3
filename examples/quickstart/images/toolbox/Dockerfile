FROM scratch
COPY busybox /bin/busybox
# The sleep stands for installing real tools: the step that a cache saves you.
RUN ["/bin/busybox", "sh", "-c", "/bin/busybox --install -s /bin && sleep 3"]
COPY bin/ /usr/local/bin/
USER 1001
CMD ["/bin/sh"]
