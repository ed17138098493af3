#!/usr/bin/env bash
# Boots Debian under QEMU with no network and a wrong clock, and runs in-guest.sh there.
. "$(dirname "$0")/common.sh"
RELEASED=fb93d2f
suite=${1:-bookworm}
root=$WORK/guest-$suite
if [ ! -e "$root.done" ]; then
  fresh_root "$suite" "$root"
  mkdir -p "$root/etc/initramfs-tools/conf.d"
  echo MODULES=list >"$root/etc/initramfs-tools/conf.d/small"
  printf '%s\n' virtio_pci virtio_blk ext4 crc32c_generic >"$root/etc/initramfs-tools/modules"
  inside "$root" sh -c 'apt-get update && apt-get install -y -o Dpkg::Options::=--force-confold \
    --no-install-recommends linux-image-amd64 python3-venv mosquitto mosquitto-clients' >"$root.log" 2>&1
  echo '127.0.0.1 localhost' >"$root/etc/hosts"
  touch "$root.done"
fi
checkout "$root/src"
checkout "$root/released" $RELEASED
# The releases are built ahead, since the guest is slow and offline.
# shellcheck disable=SC2016
inside "$root" bash -ec '
  rm -rf /staged && mkdir /staged
  for name in released first broken good; do
    if [ $name = released ]; then cp -a /released /staged/; else cp -a /src /staged/$name; fi
    [ $name != broken ] || echo "raise SystemExit(1)" >>/staged/$name/edge/greenhouse_edge/services/control.py
    echo "# $name" >>/staged/$name/deploy/requirements.txt
    /staged/$name/deploy/install.sh house1
    mv /opt/greenhouse-releases /staged/$name/built
    /src/deploy/install.sh --uninstall --purge
  done' >/dev/null
cat >"$root/etc/systemd/system/proof.service" <<'UNIT'
[Service]
Type=idle
ExecStart=bash /src/tests/target/in-guest.sh
StandardOutput=tty
TTYPath=/dev/ttyS0
UNIT
inside "$root" systemctl --quiet add-wants multi-user.target proof.service
inside "$root" systemctl --quiet mask serial-getty@ttyS0.service
rm -f "$root.img"
mkfs.ext4 -q -d "$root" "$root.img" 5G
"$PYTHON" "$HERE/boot.py" "$root"
rm "$root.img"
