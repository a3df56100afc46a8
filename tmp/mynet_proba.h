
#include <eml_net.h>
static const float mynet_layer_0_biases[2] = { 0.682354f, 0.286609f };
static const float mynet_layer_0_weights[60] = { 0.906947f, -0.187541f, 0.372620f, -0.224442f, 0.741890f, -0.232798f, 0.689387f, -0.101004f, 0.804225f, -0.060310f, 0.242041f, -0.001448f, 0.558461f, 0.117165f, 0.453616f, -0.601072f, -0.484237f, 0.125922f, -0.044219f, 0.214797f, 1.282273f, -0.503143f, -0.000050f, 0.116242f, 0.384248f, -0.598493f, 0.474429f, -0.318331f, 0.173223f, -0.149078f, -1.039268f, 0.123558f, 0.071325f, 0.030333f, 0.442065f, 0.110946f, -0.347085f, -0.186082f, -0.778102f, 0.072792f, 0.853087f, -0.518170f, 0.937900f, -0.608294f, 0.943599f, -0.287014f, 0.611598f, -0.830752f, 0.986292f, 0.042775f, 0.024151f, -0.105888f, 1.084331f, -0.454881f, 0.706915f, -0.339047f, 1.083474f, -0.403754f, -0.297500f, -0.345979f };
static const float mynet_layer_1_biases[2] = { 0.433971f, -0.986896f };
static const float mynet_layer_1_weights[4] = { 2.174286f, -0.000000f, -1.541191f, 0.000000f };
static const float mynet_layer_2_biases[1] = { -2.846120f };
static const float mynet_layer_2_weights[2] = { 1.622865f, -0.000000f };
static float mynet_buf1[30];
static float mynet_buf2[30];
static const EmlNetLayer mynet_layers[3] = { 
{ 2, 30, mynet_layer_0_weights, mynet_layer_0_biases, EmlNetActivationRelu }, 
{ 2, 2, mynet_layer_1_weights, mynet_layer_1_biases, EmlNetActivationRelu }, 
{ 1, 2, mynet_layer_2_weights, mynet_layer_2_biases, EmlNetActivationLogistic } };
static EmlNet mynet = { 3, mynet_layers, mynet_buf1, mynet_buf2, 30 };

    int32_t
    mynet_predict(const float *features, int32_t n_features)
    {
        return eml_net_predict(&mynet, features, n_features);
    }
    

    int32_t
    mynet_regress(const float *features, int32_t n_features, float *out, int32_t out_length)
    {
        return eml_net_regress(&mynet, features, n_features, out, out_length);
    }
    

    float
    mynet_regress1(const float *features, int32_t n_features)
    {
        return eml_net_regress1(&mynet, features, n_features);
    }
    