/* Times Zoltan_LB_Partition alone. Under mpiexec each rank takes an equal slice of the items.
 * usage: zoltan METHOD DIMENSIONS RUNS RADIUS POSITIONS LOADS SHARES OWNERS
 * The first three files hold doubles (LOADS may be empty); OWNERS receives an int32 an item.
 * Prints each run's milliseconds, then how many bytes the peak resident size of rank 0 grew by.
 * With a RADIUS over 0, each run also times the search for ghosts, and prints two more lines: see assign_boxes. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <zoltan.h>

/* How many items are asked for their ghosts. HSFC would take minutes for a million. */
#define SAMPLE 20000

typedef struct {
  int first, count, dimensions;
  const double *positions, *loads;
} Slice;

static void require(int condition, const char *what) {
  if (condition) return;
  fprintf(stderr, "zoltan driver: could not %s\n", what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static double *read_doubles(const char *path, long *length) {
  FILE *file = fopen(path, "rb");
  require(file != NULL, "open an input");
  fseek(file, 0, SEEK_END);
  *length = ftell(file) / (long)sizeof(double);
  rewind(file);
  double *values = malloc((*length + 1) * sizeof(double));
  require(fread(values, sizeof(double), *length, file) == (size_t)*length, "read an input");
  fclose(file);
  return values;
}

static long peak_bytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

static int count_items(void *slice, int *error) {
  *error = ZOLTAN_OK;
  return ((Slice *)slice)->count;
}

static int count_dimensions(void *slice, int *error) {
  *error = ZOLTAN_OK;
  return ((Slice *)slice)->dimensions;
}

static void list_items(void *data, int global_width, int local_width, ZOLTAN_ID_PTR global, ZOLTAN_ID_PTR local,
                       int weight_width, float *weights, int *error) {
  const Slice *slice = data;
  for (int item = 0; item < slice->count; item++) {
    global[item] = slice->first + item;
    local[item] = item;
    if (weight_width > 0) weights[item] = (float)slice->loads[slice->first + item];
  }
  *error = ZOLTAN_OK;
}

static void list_positions(void *data, int global_width, int local_width, int count, ZOLTAN_ID_PTR global,
                           ZOLTAN_ID_PTR local, int dimensions, double *out, int *error) {
  const Slice *slice = data;
  for (long item = 0; item < count; item++) {
    for (int axis = 0; axis < dimensions; axis++) {
      out[item * dimensions + axis] = slice->positions[(long)global[item] * dimensions + axis];
    }
  }
  *error = ZOLTAN_OK;
}

static struct Zoltan_Struct *configure(const char *method, Slice *slice, const double *shares, int parts) {
  struct Zoltan_Struct *zoltan = Zoltan_Create(MPI_COMM_WORLD);
  char part_count[16];
  snprintf(part_count, sizeof part_count, "%d", parts);
  Zoltan_Set_Param(zoltan, "DEBUG_LEVEL", "0");
  Zoltan_Set_Param(zoltan, "LB_METHOD", method);
  Zoltan_Set_Param(zoltan, "NUM_GLOBAL_PARTS", part_count);
  Zoltan_Set_Param(zoltan, "OBJ_WEIGHT_DIM", slice->loads ? "1" : "0");
  Zoltan_Set_Param(zoltan, "RETURN_LISTS", "PARTS");
  /* Renumbering parts to match earlier owners is work that curvecut's balance does not do. */
  Zoltan_Set_Param(zoltan, "REMAP", "0");
  Zoltan_Set_Num_Obj_Fn(zoltan, count_items, slice);
  Zoltan_Set_Obj_List_Fn(zoltan, list_items, slice);
  Zoltan_Set_Num_Geom_Fn(zoltan, count_dimensions, slice);
  Zoltan_Set_Geom_Multi_Fn(zoltan, list_positions, slice);

  int ids[parts], weight_indices[parts], unequal = 0;
  float sizes[parts];
  for (int part = 0; part < parts; part++) {
    ids[part] = part;
    weight_indices[part] = 0;
    sizes[part] = (float)shares[part];
    unequal |= shares[part] != shares[0];
  }
  if (unequal) Zoltan_LB_Set_Part_Sizes(zoltan, 1, parts, ids, weight_indices, sizes);
  return zoltan;
}

/* Returns the milliseconds of the slowest rank. */
static double partition(struct Zoltan_Struct *zoltan, int *owners) {
  int changed, global_width, local_width, imports, exports, *import_ranks, *import_parts, *ranks, *parts;
  ZOLTAN_ID_PTR import_global, import_local, global, local;
  MPI_Barrier(MPI_COMM_WORLD);
  double start = MPI_Wtime();
  int status = Zoltan_LB_Partition(zoltan, &changed, &global_width, &local_width, &imports, &import_global,
                                   &import_local, &import_ranks, &import_parts, &exports, &global, &local, &ranks, &parts);
  MPI_Barrier(MPI_COMM_WORLD);
  double elapsed = 1000 * (MPI_Wtime() - start);
  require(status == ZOLTAN_OK || status == ZOLTAN_WARN, "partition");
  for (int item = 0; item < exports; item++) owners[global[item]] = parts[item];
  Zoltan_LB_Free_Part(&import_global, &import_local, &import_ranks, &import_parts);
  Zoltan_LB_Free_Part(&global, &local, &ranks, &parts);
  return elapsed;
}

/* Asks which parts meet the box around an item's sphere. This is Zoltan_LB_Box_Assign in the form that gives parts as
 * well as ranks. Prints the milliseconds and the ghosts, both scaled from a sample to all items. */
static void assign_boxes(struct Zoltan_Struct *zoltan, const Slice *slice, double radius, int part_count) {
  int ranks[part_count], parts[part_count], ranks_met, parts_met, asked = 0;
  long ghosts = 0;
  double start = MPI_Wtime();
  for (long item = 0; item < slice->count; item += 1 + slice->count / SAMPLE, asked++) {
    const double *at = slice->positions + item * slice->dimensions;
    double z = slice->dimensions == 3 ? at[2] : 0;
    int status = Zoltan_LB_Box_PP_Assign(zoltan, at[0] - radius, at[1] - radius, z - radius, at[0] + radius,
                                         at[1] + radius, z + radius, ranks, &ranks_met, parts, &parts_met);
    require(status == ZOLTAN_OK, "assign a box");
    ghosts += parts_met - 1;
  }
  double scale = (double)slice->count / asked;
  printf("%f\n%f\n", 1000 * (MPI_Wtime() - start) * scale, ghosts * scale);
}

int main(int argc, char **argv) {
  int rank, size;
  float version;
  MPI_Init(&argc, &argv);
  require(argc == 9, "understand the arguments");
  Zoltan_Initialize(argc, argv, &version);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  long coordinates, load_count, parts;
  Slice slice = {.dimensions = atoi(argv[2]), .positions = read_doubles(argv[5], &coordinates)};
  const double *loads = read_doubles(argv[6], &load_count), *shares = read_doubles(argv[7], &parts);
  double radius = atof(argv[4]);
  long count = coordinates / slice.dimensions;
  slice.loads = load_count > 0 ? loads : NULL;
  slice.first = count * rank / size;
  slice.count = count * (rank + 1) / size - slice.first;

  int *owners = calloc(count, sizeof(int));
  long peak_before = peak_bytes();
  for (int run = 0; run < atoi(argv[3]); run++) {
    struct Zoltan_Struct *zoltan = configure(argv[1], &slice, shares, parts);
    if (radius > 0) Zoltan_Set_Param(zoltan, "KEEP_CUTS", "1");
    double elapsed = partition(zoltan, owners);
    if (rank == 0) printf("%f\n", elapsed);
    if (radius > 0) assign_boxes(zoltan, &slice, radius, parts);
    Zoltan_Destroy(&zoltan);
  }
  if (rank == 0) printf("%ld\n", peak_bytes() - peak_before);
  MPI_Allreduce(MPI_IN_PLACE, owners, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) {
    FILE *file = fopen(argv[8], "wb");
    require(file && fwrite(owners, sizeof(int), count, file) == (size_t)count && fclose(file) == 0, "write the owners");
  }
  MPI_Finalize();
  return 0;
}
