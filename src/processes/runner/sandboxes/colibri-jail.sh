#!/bin/sh
# Runs one command in a throwaway jail for Colibri, which cannot create one itself.
#
#   colibri-jail [ro|rw SOURCE TARGET]... -- COMMAND [ARGUMENT]...
#
# This runs as root, and takes its arguments as hostile. The caller chooses only which paths to show, of those that
# it can already reach, and a command, which runs as itself. The jail's parameters, user and system are fixed here.
set -eu
PATH=/sbin:/bin:/usr/sbin:/usr/bin
LC_ALL=C
export PATH LC_ALL
umask 022

user=@USER@
system=/usr/local/colibri/root
packages=/usr/local
hints=/var/run/ld-elf.so.hints
jails=/var/run/colibri-jails

root=$jails/$$
newline='
'

refuse() {
	echo "colibri-jail: $*" >&2
	exit 125
}

# Only unmounts and removes empty directories, so it cannot delete a file of the caller's.
remove() {
	# Unlike -r, this does not read /etc/jail.conf, which is about the host's other jails.
	jail -q -R "colibri_$1" 2>/dev/null || true
	if [ -f "$jails/$1.mounts" ]; then
		while IFS= read -r mounted; do
			umount -f "$jails/$1$mounted" 2>/dev/null || true
		done <"$jails/$1.mounts"
	fi
	umount -f "$jails/$1" 2>/dev/null || true
	rmdir "$jails/$1" 2>/dev/null && rm -f "$jails/$1.mounts" || true
}

# No mount lies in or over another. So each mount point is on the jail's own tmpfs, where the caller can plant no link.
taken=/dev$newline/var/run
show() {
	while IFS= read -r other; do
		case $3/ in "$other"/*) refuse "$3 lies within $other" ;; esac
		case $other/ in "$3"/*) refuse "$3 would cover $other" ;; esac
	done <<-END
		$taken
	END
	taken=$taken$newline$3
	mkdir -p "$root${3%/*}"
	if [ -d "$2" ]; then mkdir "$root$3"; else : >"$root$3"; fi
	printf '%s\n' "$3" >>"$root.mounts"
	mount -t nullfs -o "$1,nosuid" "$2" "$root$3"
}

[ "$(id -u "$user")" -ne 0 ] || refuse "the jail's user must not be root"
[ -x "$system/bin/sh" ] || refuse "there is no jail root at $system"
groups=$(id -G "$user" | tr ' ' ,)

mkdir -p "$jails"
chmod 700 "$jails"
for left in "$jails"/*.mounts; do
	pid=$(basename "$left" .mounts)
	if [ -f "$left" ] && { [ "$pid" = $$ ] || ! kill -0 "$pid" 2>/dev/null; }; then remove "$pid"; fi
done

trap 'remove $$' EXIT
trap 'exit 143' HUP INT TERM PIPE
mkdir "$root"
echo /dev >"$root.mounts"
mount -t tmpfs -o nosuid,mode=755,size=16m tmpfs "$root"
mkdir -p "$root/dev" "$root/var/run"
mount -t devfs -o ruleset=4 devfs "$root/dev"
[ -e "$root/dev/null" ] && [ ! -e "$root/dev/mem" ] || refuse "devfs ruleset 4 is not loaded"
cp "$hints" "$root/var/run/"

for path in bin sbin lib libexec etc usr/bin usr/sbin usr/lib usr/libdata usr/libexec usr/include usr/share; do
	show ro "$system/$path" "/$path"
done
for path in "$packages"/*; do
	case ${path##*/} in
	bin | sbin | lib | libdata | libexec | include | share | go[0-9]* | llvm* | openjdk*)
		show ro "$path" "/usr/local/${path##*/}"
		;;
	esac
done

count=0
while [ "${1-}" != -- ]; do
	[ $# -ge 3 ] || refuse "expected: [ro|rw SOURCE TARGET]... -- COMMAND"
	[ $((count += 1)) -le 512 ] || refuse "too many mounts"
	case $1 in
	ro) access=-r ;;
	rw) access=-w ;;
	*) refuse "expected ro or rw" ;;
	esac
	for path in "$2" "$3"; do
		case $path/ in
		[!/]* | / | *//* | */./* | */../* | *"$newline"*) refuse "expected a plain absolute path" ;;
		esac
	done
	chroot -u "$user" -g "${groups%%,*}" -G "$groups" / test "$access" "$2" || refuse "$user cannot reach $2"
	show "$1" "$2" "$3"
	shift 3
done
shift
[ $# -ge 1 ] || refuse "expected a command"

# From FreeBSD 15, the user could not otherwise signal its own processes in the jail. Older kernels refuse the parameter.
reachable=allow.unprivileged_parent_tampering
sysctl -N "security.jail.param.$reachable" >/dev/null 2>&1 || reachable=

jail -q -c "name=colibri_$$" "path=$root" host.hostname=colibri vnet=new persist \
	securelevel=3 enforce_statfs=2 children.max=0 sysvmsg=new sysvsem=new sysvshm=new ${reachable:+"$reachable"} </dev/null
ifconfig -j "colibri_$$" lo0 inet 127.0.0.1/8 up </dev/null

# jail(8) does not pass on its command's exit code, and jexec(8) does.
status=0
env -i "$(command -v jexec)" -u "$user" -- "colibri_$$" "$@" || status=$?
exit $status
